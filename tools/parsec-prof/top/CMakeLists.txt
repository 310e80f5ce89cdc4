# The top command, which watches what the alperf module publishes.
target_sources(parsec-prof PRIVATE top.c)
target_link_libraries(parsec-prof PRIVATE pp_tools)
