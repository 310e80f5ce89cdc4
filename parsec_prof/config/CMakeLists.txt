target_sources(pp_recorder PRIVATE arguments.c buffer.c config.c family.c file.c launcher.c
                                   names.c rank.c roster.c sources.c table.c)
