/* Three-way comparison of two numbers, for sorting. Unlike a subtraction it cannot overflow. */
#pragma once

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
