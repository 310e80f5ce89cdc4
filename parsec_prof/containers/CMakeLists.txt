# Containers for PINS, the backends and the tools. They allocate, so the recorder does not use them.
add_library(pp_containers OBJECT array.c map.c names.c)
