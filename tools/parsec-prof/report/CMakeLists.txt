# The report and diff commands, and the writers that they share with the exports.
target_sources(parsec-prof PRIVATE csv.c json.c)
