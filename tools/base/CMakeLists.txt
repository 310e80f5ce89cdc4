# What the reader shares with the programs. It knows nothing of either.
add_library(pp_base OBJECT file.c safe_text.c sorter.c)
