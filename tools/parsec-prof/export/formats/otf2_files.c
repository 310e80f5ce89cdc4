/* Puts an archive in place without harming anything that is not an earlier archive. */
#include "tools/parsec-prof/export/formats/otf2_files.h"

#include "base/files/file.h"
#include "tools/cli/console.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".otf2"

/* Room for what is added to the output's path. */
enum { PATH_SIZE = 2 * PATH_MAX + 32 };

static bool exists(const char *stem, const char *suffix)
{
    char path[PATH_SIZE];
    struct stat status;
    snprintf(path, sizeof path, "%s%s", stem, suffix);
    return lstat(path, &status) == 0;
}

/* Whether a folder has nothing but files such as 12.evt and 12.def. */
static bool holds_only_locations(const char *path)
{
    DIR *folder = opendir(path);
    bool clean = folder;
    for (const struct dirent *entry; clean && (entry = readdir(folder));) {
        const char *rest = entry->d_name + strspn(entry->d_name, "0123456789");
        clean = rest > entry->d_name ? !strcmp(rest, ".evt") || !strcmp(rest, ".def")
                                     : !strcmp(rest, ".") || !strcmp(rest, "..");
    }
    if (folder)
        closedir(folder);
    return clean;
}

static void find_stem(export_t *export, char stem[PATH_MAX])
{
    const char *path = export->output.path;
    if (export->output.direct || !pp_ends_with(path, SUFFIX) || !strcmp(basename(path), SUFFIX))
        fail("cannot write %s: an OTF2 archive is several files, and needs a "
             "name such as run" SUFFIX,
             path);
    snprintf(stem, PATH_MAX, "%.*s", (int)(strlen(path) - strlen(SUFFIX)), path);
    if (exists(stem, SUFFIX) ? exists(stem, "") && !holds_only_locations(stem)
                             : exists(stem, "") || exists(stem, ".def"))
        fail("cannot write %s: the archive also needs the names %s and %s.def, and "
             "something else has one of them; choose another name",
             path, stem, stem);
    char definitions[PATH_SIZE];
    snprintf(definitions, sizeof definitions, "%s.def", stem);
    if (pp_output_check(definitions, export->selection.inputs) < 0)
        exit(PP_EXIT_FAILED);
}

bool otf2_files_open(export_t *export, const char *path)
{
    char name[PATH_SIZE], stem[PATH_MAX];
    bool is_complete = pp_ends_with(path, SUFFIX) || !strcmp(path, "-");
    snprintf(name, sizeof name, "%s%s", path, is_complete ? "" : SUFFIX);
    if (pp_output_open(&export->output, name, export->selection.inputs) < 0)
        return false;
    find_stem(export, stem);
    return true;
}

/* No file of the archive is made for more people than can read the one that it replaces. Returns
 * the mask as it was. */
static mode_t narrow_mask(const char *earlier)
{
    struct stat status;
    mode_t mask = umask(0), barred = 0;
    if (stat(earlier, &status) == 0)
        barred =
            (status.st_mode & S_IRGRP ? 0 : S_IRWXG) | (status.st_mode & S_IROTH ? 0 : S_IRWXO);
    umask(mask | barred);
    return mask;
}

static const otf2_files_t *unfinished;

static void remove_unfinished(void)
{
    if (unfinished)
        pp_remove_tree(unfinished->folder, false);
    unfinished = NULL;
}

void otf2_files_begin(export_t *export, otf2_files_t *files)
{
    find_stem(export, files->stem);
    snprintf(files->folder, sizeof files->folder, "%s.d", export->output.temporary);
    pp_output_hold_signals(&files->held);
    need_memory(atexit(remove_unfinished) == 0);
    if (mkdir(files->folder, 0700) != 0)
        fail("cannot write %s: %s", export->output.path, strerror(errno));
    unfinished = files;
    files->mask = narrow_mask(export->output.path);
}

void otf2_files_poll(const otf2_files_t *files)
{
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, &files->held);
    if (sigisemptyset(&pending))
        return;
    remove_unfinished();
    sigprocmask(SIG_UNBLOCK, &files->held, NULL);
}

/* The entry gets the permissions of `earlier`, or of what it replaces if that is NULL. */
static bool move_out(const otf2_files_t *files, const char *suffix, const char *target,
                     const char *earlier)
{
    char from[PATH_SIZE], to[PATH_SIZE];
    snprintf(from, sizeof from, "%s/%s%s", files->folder, basename(files->stem), suffix);
    snprintf(to, sizeof to, "%s%s", files->stem, suffix);
    pp_copy_permissions(earlier ? earlier : to, from);
    return rename(from, target ? target : to) == 0;
}

void otf2_files_end(export_t *export, otf2_files_t *files)
{
    char earlier[PATH_SIZE];
    snprintf(earlier, sizeof earlier, "%s/%s.old", files->folder, basename(files->stem));
    otf2_files_poll(files);
    find_stem(export, files->stem);
    /* Signals stay held: once two of the three entries are in place, the last must follow. */
    if (!((rename(files->stem, earlier) == 0 || errno == ENOENT) &&
          move_out(files, "", NULL, earlier) && move_out(files, ".def", NULL, NULL) &&
          move_out(files, SUFFIX, export->output.temporary, NULL)))
        fail("cannot write %s: %s", export->output.path, strerror(errno));
    remove_unfinished();
    umask(files->mask);
}
