# lidR's tree tops for a folder of tiles with a ground class: Rscript lidr_trees.R FOLDER OUT.csv WINDOW THREADS
suppressMessages(library(lidR))
words <- commandArgs(trailingOnly = TRUE)
set_lidr_threads(as.integer(words[4]))
tiles <- readLAScatalog(words[1], select = "xyzc", progress = FALSE, chunk_buffer = 10)
tops <- catalog_map(tiles, function(las) locate_trees(normalize_height(las, tin()), lmf(as.numeric(words[3]))))
write.csv(sf::st_coordinates(tops)[, 1:2], words[2], row.names = FALSE)
