# Each folder is one benchmark: its run.py, and the programs that it times.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
parsec_prof_add_folders(*)
