/* The calls to HDF5. Chunks arrive compressed, and bypass its filters. */
#include "tools/prof2h5/hdf5.h"

#include "tools/cli/axis.h"
#include "tools/tables/fail.h"
#include "tools/tables/packed/chunk.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { METADATA_CACHE = 1 << 20, CAUSE_SIZE = 256 };

/* HDF5's own state is global too. */
static struct {
    const char *shown_name;
    hid_t file, links;
} store;

/* The innermost error has the cause, and quotes the system's message if there is one. */
static herr_t find_cause(unsigned depth, const H5E_error2_t *error, void *cause)
{
    static const char quote[] = "error message = '";
    if (depth == 0 && error->desc) {
        const char *text = strstr(error->desc, quote);
        text = text ? text + strlen(quote) : error->desc;
        snprintf(cause, CAUSE_SIZE, "%.*s", (int)strcspn(text, text == error->desc ? "\n" : "'"),
                 text);
    }
    return 0;
}

static hid_t checked(hid_t result)
{
    if (result < 0) {
        char cause[CAUSE_SIZE] = "the HDF5 library failed";
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_cause, cause);
        fail("cannot write %s: %s", store.shown_name, cause);
    }
    return result;
}

/* Without times, equal input gives equal bytes. */
static hid_t creation_list(hid_t class)
{
    hid_t list = checked(H5Pcreate(class));
    checked(H5Pset_obj_track_times(list, false));
    return list;
}

static hid_t access_list(void)
{
    hid_t list = checked(H5Pcreate(H5P_FILE_ACCESS));
    /* The format of 1.8 has large groups and large attributes, and every reader knows it. */
    checked(H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_V18));
    /* The cache counts sizes on disk, and by default grows to hundreds of megabytes in memory. */
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    checked(H5Pget_mdc_config(list, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE;
    checked(H5Pset_mdc_config(list, &cache));
    return list;
}

hid_t store_create(const char *path, const char *shown_name)
{
    store.shown_name = shown_name;
    /* At exit HDF5 would flush a file whose writes have failed, and crash. */
    H5dont_atexit();
    /* No one else knows the temporary name, and parallel file systems often refuse locks. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t creation = creation_list(H5P_FILE_CREATE), access = access_list();
    /* A file that has been truncated makes ext4 start writing it to disk within close(). So the
     * empty file is made anew, with the same mode. */
    struct stat empty;
    mode_t mask = umask(stat(path, &empty) == 0 ? ~empty.st_mode & ACCESSPERMS : S_IRWXG | S_IRWXO);
    unlink(path);
    store.file = checked(H5Fcreate(path, H5F_ACC_EXCL, creation, access));
    umask(mask);
    H5Pclose(creation);
    H5Pclose(access);
    store.links = checked(H5Pcreate(H5P_LINK_CREATE));
    checked(H5Pset_char_encoding(store.links, H5T_CSET_UTF8));
    return checked(H5Gopen2(store.file, "/", H5P_DEFAULT));
}

void store_finish(hid_t root)
{
    store_close(root);
    H5Pclose(store.links);
    checked(H5Fflush(store.file, H5F_SCOPE_LOCAL));
    checked(H5Fclose(store.file));
}

void store_close(hid_t object)
{
    checked(H5Oclose(object));
}

hid_t store_group(hid_t parent, const char *name)
{
    hid_t creation = creation_list(H5P_GROUP_CREATE);
    hid_t group = checked(H5Gcreate2(parent, name, store.links, creation, H5P_DEFAULT));
    H5Pclose(creation);
    return group;
}

static hid_t string_type(size_t size, H5T_cset_t encoding)
{
    hid_t type = checked(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type, size ? size : 1));
    checked(H5Tset_strpad(type, H5T_STR_NULLPAD));
    checked(H5Tset_cset(type, encoding));
    return type;
}

static hid_t column_type(const column_t *column)
{
    if (column->kind == COLUMN_TEXT)
        return string_type(column->size, H5T_CSET_UTF8);
    const hid_t types[][5] = {
        [COLUMN_INT] = {H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32, H5T_NATIVE_INT64},
        [COLUMN_UINT] = {H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64},
        [COLUMN_FLOAT] = {[2] = H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_NATIVE_LDOUBLE}};
    return checked(H5Tcopy(types[column->kind][__builtin_ctz(column->size)]));
}

/* Whether a table can have so many columns, with such names. */
static bool can_hold(const schema_t *schema)
{
    /* A compound type is one header message. A member takes its name, its offset and its type. */
    enum { MESSAGE_LIMIT = 65000, MOST_PER_MEMBER = 1 + 4 + 20 };
    size_t size = 0;
    for (size_t i = 0; i < schema->columns.count; i++)
        size += strlen(schema->columns.items[i].name) + MOST_PER_MEMBER;
    return size <= MESSAGE_LIMIT;
}

static hid_t row_type(const table_t *table, const char *name)
{
    schema_t schema = {0};
    table_describe(table, &schema);
    if (!can_hold(&schema))
        fail("cannot write %s: the %zu columns of '%s' are more than HDF5 can describe; leave some "
             "out with --types or --ranks",
             store.shown_name, schema.columns.count, name);
    hid_t type = checked(H5Tcreate(H5T_COMPOUND, schema.row_size));
    for (size_t i = 0; i < schema.columns.count; i++) {
        const column_t *column = &schema.columns.items[i];
        hid_t member = column_type(column);
        checked(H5Tinsert(type, column->name, column->offset, member));
        H5Tclose(member);
    }
    schema_free(&schema);
    return type;
}

/* Closes `type`. */
static void write_attribute(hid_t object, const char *name, hid_t type, const void *value)
{
    hid_t space = checked(H5Screate(H5S_SCALAR));
    hid_t attribute = checked(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(attribute, type, value));
    checked(H5Aclose(attribute));
    H5Sclose(space);
    H5Tclose(type);
}

void store_text_attribute(hid_t object, const char *name, const char *text)
{
    write_attribute(object, name, string_type(strlen(text), H5T_CSET_UTF8), text);
}

void store_bytes_attribute(hid_t object, const char *name, const char *bytes, size_t size)
{
    write_attribute(object, name, string_type(size, H5T_CSET_ASCII), bytes);
}

void store_int_attribute(hid_t object, const char *name, int64_t value)
{
    write_attribute(object, name, checked(H5Tcopy(H5T_NATIVE_INT64)), &value);
}

/* What a dataset is made from. create() closes the type and the creation list. */
typedef struct {
    hid_t type, creation; /* the list is 0 for the default one */
    int rank;
    hsize_t sizes[2];
    const void *data; /* NULL: nothing is written yet */
} dataset_t;

static hid_t create(hid_t parent, const char *name, dataset_t plan)
{
    hid_t creation = plan.creation ? plan.creation : creation_list(H5P_DATASET_CREATE);
    hid_t space = checked(H5Screate_simple(plan.rank, plan.sizes, NULL));
    hid_t dataset =
        checked(H5Dcreate2(parent, name, plan.type, space, store.links, creation, H5P_DEFAULT));
    if (plan.data)
        checked(H5Dwrite(dataset, plan.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, plan.data));
    H5Sclose(space);
    H5Pclose(creation);
    H5Tclose(plan.type);
    return dataset;
}

static hid_t with_class(hid_t dataset, const char *class, const char *version, const char *title)
{
    store_text_attribute(dataset, "CLASS", class);
    store_text_attribute(dataset, "VERSION", version);
    store_text_attribute(dataset, "TITLE", title);
    return dataset;
}

hid_t store_numbers(hid_t parent, const char *name, column_kind_t kind, const void *values,
                    size_t count, bool as_matrix)
{
    dataset_t plan = {.type = column_type(&(column_t){.kind = kind, .size = 8}),
                      .rank = as_matrix ? 2 : 1,
                      .sizes = {count, 1},
                      .data = count ? values : NULL};
    return with_class(create(parent, name, plan), "ARRAY", "2.4", name);
}

static hid_t chunked_list(const spool_t *spool, int rank, hsize_t chunk_rows)
{
    hid_t list = creation_list(H5P_DATASET_CREATE);
    checked(H5Pset_chunk(list, rank, (hsize_t[]){chunk_rows, 1}));
    if (spool_level(spool) != LEVEL_NONE) {
        checked(H5Pset_shuffle(list));
        checked(H5Pset_deflate(list, (unsigned)spool_level(spool)));
    }
    return list;
}

hid_t store_room_for_numbers(hid_t parent, const char *name, column_kind_t kind,
                             const table_t *table, bool as_matrix)
{
    dataset_t plan = {.type = column_type(&(column_t){.kind = kind, .size = 8}),
                      .rank = as_matrix ? 2 : 1,
                      .sizes = {(hsize_t)table_nb_rows(table), 1}};
    if (plan.sizes[0] < table_chunk_rows(table))
        return with_class(create(parent, name, plan), "ARRAY", "2.4", name);
    plan.creation = chunked_list(table->set->spool, plan.rank, table_chunk_rows(table));
    return with_class(create(parent, name, plan), "CARRAY", "1.1", name);
}

void store_fill_numbers(hid_t dataset, size_t first, const void *values, size_t count)
{
    hsize_t start[] = {first, 0}, sizes[] = {count, 1};
    hid_t type = checked(H5Dget_type(dataset)), place = checked(H5Dget_space(dataset));
    hid_t space = checked(H5Screate_simple(H5Sget_simple_extent_ndims(place), sizes, NULL));
    checked(H5Sselect_hyperslab(place, H5S_SELECT_SET, start, NULL, sizes, NULL));
    checked(H5Dwrite(dataset, type, space, place, H5P_DEFAULT, values));
    H5Sclose(space);
    H5Sclose(place);
    H5Tclose(type);
}

hid_t store_object(hid_t parent, const char *name, const char *pickle, size_t size)
{
    dataset_t plan = {.type = checked(H5Tvlen_create(H5T_NATIVE_UINT8)),
                      .creation = creation_list(H5P_DATASET_CREATE),
                      .rank = 1,
                      .sizes = {1},
                      .data = &(hvl_t){size, (void *)pickle}};
    checked(H5Pset_chunk(plan.creation, 1, plan.sizes));
    hid_t dataset = with_class(create(parent, name, plan), "VLARRAY", "1.4", name);
    store_text_attribute(dataset, "PSEUDOATOM", "object");
    return dataset;
}

static hid_t create_chunked(hid_t parent, const char *name, dataset_t plan, table_t *table)
{
    spool_t *spool = table->set->spool;
    hsize_t chunk_rows = table->nb_spooled ? table_chunk_rows(table) : plan.sizes[0];
    plan.creation = chunked_list(spool, 1, chunk_rows);
    table_flush_padded(table, (uint32_t)chunk_rows);
    hid_t dataset = create(parent, name, plan);
    spool_drain(spool);
    piece_t piece;
    hsize_t row = 0;
    for (int64_t at; (at = spool_take(spool, &table->chain, &piece)); row += chunk_rows) {
        const uint8_t *data = spool_data(spool, at, &piece);
        checked(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &row, piece.size, data));
    }
    return dataset;
}

hid_t store_table(hid_t parent, const char *name, table_t *table)
{
    table_regroup(table, NULL);
    dataset_t plan = {.type = row_type(table, name), .rank = 1, .sizes = {table_nb_rows(table)}};
    bool small = !table->nb_spooled && table->used < SMALL_PIECE;
    plan.data = small ? table->buffer : NULL;
    hid_t dataset = small ? create(parent, name, plan) : create_chunked(parent, name, plan, table);
    table_drop(table);
    return with_class(dataset, "TABLE", "2.7", name);
}

typedef struct {
    table_file_t file;
    hid_t parent;
    spool_t *spool;
} layout_file_t;

static char *write_packed(table_file_t *file, const char *group, const char *name, table_t *table)
{
    hid_t parent =
        checked(H5Gopen2(((layout_file_t *)file)->parent, *group ? group : ".", H5P_DEFAULT));
    store_close(store_table(parent, name, table));
    store_close(parent);
    return format_text("%s/%s%s%s", file->prefix, group, *group ? "/" : "", name);
}

/* Each long value is a dataset of its own. The cells are its path and its bytes. */
static void write_long_value(sink_t *sink, const value_t *cells)
{
    (void)sink;
    dataset_t plan = {.type = string_type(cells[1].length, H5T_CSET_UTF8), .data = cells[1].text};
    store_close(create(store.file, cells[0].text, plan));
}

static char *write_listed(table_file_t *file, const char *group, const table_def_t *table,
                          const void *subject)
{
    if (table == &long_values_table) {
        sink_take(&(sink_t){.add_row = write_long_value}, table, subject);
        return NULL;
    }
    packer_t packer;
    table_t *packed = packer_run(&packer, ((layout_file_t *)file)->spool, table, subject);
    char *path = write_packed(file, group, table->name, packed);
    packer_free(&packer);
    return path;
}

void store_layout(layout_t *layout, hid_t group, const char *prefix, bool with_spans)
{
    store_text_attribute(group, "layout", "parsec_prof");
    store_int_attribute(group, "layout_version", LAYOUT_VERSION);
    store_text_attribute(group, "time_unit", "ns");
    store_text_attribute(group, "time_axis", pp_axis_name(layout->run));
    store_close(store_group(group, long_values_table.name));
    for (family_t family = FAMILY_SPAN + !with_spans; family < NB_FAMILIES; family++)
        store_close(store_group(group, payload_group(family)));
    if (layout->analysis)
        store_close(store_group(group, "report"));
    layout_file_t file = {{write_listed, write_packed, prefix}, group, layout->tables.spool};
    layout_write(layout, &file.file, with_spans);
}
