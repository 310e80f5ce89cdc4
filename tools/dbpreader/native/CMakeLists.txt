target_sources(dbp_objects PRIVATE blocks.c deliver.c live.c load.c scan.c source.c
               tail.c unordered.c)
