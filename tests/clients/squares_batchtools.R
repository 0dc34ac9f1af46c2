library(batchtools)
registry <- makeRegistry("registry", conf.file = NA)
words <- commandArgs(trailingOnly = TRUE)
registry$cluster.functions <- get(paste0("makeClusterFunctions", words[1]))(words[2])
batchMap(function(number) {
  file.create("began")
  while (!file.exists("go")) Sys.sleep(0.1)
  number^2
}, number = 1:4)
for (ids in list(1:2, 3:4)) {
  submitJobs(ids, resources = list(walltime = 600, ncpus = 1, memory = 500))
  stopifnot(waitForJobs(ids, sleep = 1))
}
cat(reduceResults(`+`), file = "result")
