target_sources(pp_recorder PRIVATE arguments.c buffer.c config.c file.c launcher.c names.c
                                   sources.c table.c)
