library(batchtools)
registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsTORQUE(commandArgs(trailingOnly = TRUE)[1])
batchMap(function(number) {
  file.create("began")
  while (!file.exists("go")) Sys.sleep(0.1)
  number^2
}, number = 1:4)
for (ids in list(1:2, 3:4)) {
  submitJobs(ids)
  stopifnot(waitForJobs(ids, sleep = 1))
}
cat(reduceResults(`+`), file = "result")
