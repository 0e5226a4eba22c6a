#!/usr/bin/env Rscript
# Times `ctrlpack enrich` on one thread, then fits chipenrich's models with mgcv for a random sample of the same
# sets, and compares the speed and the p-values.
#
# Usage: enrich_vs_mgcv.R METHOD SETS PEAKS LOCI GMT
#   METHOD is polyenrich, chipenrich or broadenrich, and SETS is how many sets mgcv fits. The GMT file must name
#   genes by the ids of the LOCI table. $CTRLPACK is the program to run.

suppressMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
stopifnot("usage: enrich_vs_mgcv.R METHOD SETS PEAKS LOCI GMT" = length(arguments) == 5)
method <- match.arg(arguments[1], c("polyenrich", "chipenrich", "broadenrich"))
seconds <- function(work) system.time(work)[["elapsed"]]

command <- c("enrich", arguments[3], "--loci", arguments[4], "--gene-sets", arguments[5], "--method", method,
             "--threads", 1, "--quiet", "-n", "run", "--outdir", tempdir())
run <- function() stopifnot(system2(Sys.getenv("CTRLPACK", "target/release/ctrlpack"), shQuote(command)) == 0)
ours <- median(replicate(if (method == "broadenrich") 1 else 3, seconds(run())))
output <- function(name) read.delim(file.path(tempdir(), paste0("run_", name, ".tab")), quote = "")
results <- output("results")
genes <- output("peaks-per-gene")

lines <- strsplit(readLines(arguments[5]), "\t")
sets <- setNames(lapply(lines, `[`, -(1:2)), sapply(lines, `[`, 1))[results$Geneset.ID]
genes <- genes[genes$gene_id %in% unlist(sets), ]
spline <- function(fit) predict(fit, type = "terms")[, 1]
wald <- function(fit) summary(fit)$p.pv[[2]]

# What all sets share is fitted first, and is not timed.
if (method == "polyenrich") {
  genes$spline <- spline(gam(num_peaks ~ s(log10_length, bs = "cr"), data = genes, family = nb()))
  null <- logLik(gam(num_peaks ~ spline, data = genes, family = nb()))
} else if (method == "chipenrich") {
  genes$spline <- spline(gam(peak ~ s(log10_length, bs = "cr"), data = genes, family = binomial))
}
p_value <- function(id) {
  genes$member <- as.numeric(genes$gene_id %in% sets[[id]])
  switch(method,
    polyenrich = {
      fit <- gam(num_peaks ~ member + spline, data = genes, family = nb())
      pchisq(2 * as.numeric(logLik(fit) - null), 1, lower.tail = FALSE)
    },
    chipenrich = wald(gam(peak ~ member + spline, data = genes, family = binomial)),
    broadenrich = wald(gam(member ~ ratio + s(log10_length, bs = "cr"), data = genes, family = binomial))
  )
}

set.seed(1)
sampled <- results[sample(nrow(results), as.integer(arguments[2])), ]
theirs <- seconds(expected <- sapply(sampled$Geneset.ID, p_value)) / nrow(sampled)
gaps <- abs(log10(sampled$P.value / expected)) / pmax(1, -log10(expected))
cat(sprintf("ctrlpack: %d sets in %.2f s, reading and writing included\n", nrow(results), ours))
cat(sprintf("mgcv: %.3f s a set, over %d sets; %.0f times as long\n", theirs, nrow(sampled), theirs * nrow(results) / ours))
cat(sprintf("log10 p: largest gap %.4f (as a share, where p < 0.1); %d over 0.02\n", max(gaps), sum(gaps > 0.02)))
