root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020, sourceType: module}
rules:
  eqeqeq: error
  indent: [error, 2]
  max-len: [error, 100]
  no-var: error
  prefer-const: error
  quotes: [error, double]
  semi: error
  # Debian 12's version reports any assignment after an await.
  require-atomic-updates: "off"
