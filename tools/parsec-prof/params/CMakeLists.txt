# The params command. It links the recorder, which knows the parameters and where modules are.
target_sources(parsec-prof PRIVATE params.c)
target_link_libraries(parsec-prof PRIVATE parsec_prof pp_tools)
add_dependencies(parsec-prof pins_modules)
