# Containers for PINS, the backends and the tools. They allocate, so the recorder does not use them.
add_library(pp_containers OBJECT map.c names.c)
