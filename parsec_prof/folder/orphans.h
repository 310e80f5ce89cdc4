/* A killed run's .live file in /dev/shm holds memory, and nobody thinks of it when they delete the
 * trace. So later runs on that node do. */
#ifndef PP_FOLDER_ORPHANS_H
#define PP_FOLDER_ORPHANS_H

/* Removes this user's .live files from a folder, if their runs have ended and their traces are
 * gone. In doubt it leaves them. The caller holds no name's lock. */
void pp_orphans_remove(const char *folder);

#endif
