# Sums squares twice with clustermq's own template for the scheduler that the argument names.
options(clustermq.scheduler = commandArgs(trailingOnly = TRUE)[1], clustermq.host = "127.0.0.1")
square <- function(number, folder) {
  file.create(file.path(folder, "began"))
  while (!file.exists(file.path(folder, "go"))) Sys.sleep(0.1)
  number^2
}
run <- function(numbers) {
  unlist(clustermq::Q(square, number = numbers, const = list(folder = getwd()), n_jobs = 2))
}
cat(sum(run(1:2), run(3:4)), file = "result")
