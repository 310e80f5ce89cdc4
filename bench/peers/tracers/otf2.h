/* OTF2's event writers, one for each thread, which writes its own buffer out when that is full.
 *
 * Enter and Leave have no room for an id, and an attribute list is slow and large. So an event is
 * the cheapest single record that holds everything: a parameter, or with a payload a metric. The
 * definitions, which a viewer would need, are not written: that can only favour OTF2. */
#include "bench/peers/tracer.h"

#include <otf2/OTF2_Pthread_Locks.h>
#include <otf2/otf2.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

/* Each writer has a pool of one chunk, which stays in the cache. Without a pool, OTF2 takes fresh
 * pages for 128 MiB before it flushes. No other size of chunk is faster than the default. */
enum { CHUNK_BYTES = OTF2_CHUNK_SIZE_EVENTS_DEFAULT };

struct writer {
    OTF2_EvtWriter *events;
};

typedef struct {
    bool taken;
    _Alignas(16) char bytes[];
} pool_t;

static OTF2_Archive *archive;
static OTF2_EvtWriter *writers[CPU_SETSIZE];

/* NULL makes OTF2 flush, give the chunk back and ask again. */
static void *take_chunk(void *context, OTF2_FileType file, OTF2_LocationRef location, void **state,
                        uint64_t size)
{
    (void)context, (void)file, (void)location;
    /* The pages are touched while setting up, which is not counted, as the other tracers' are. */
    if (!*state && (*state = malloc(sizeof(pool_t) + size)))
        explicit_bzero(*state, sizeof(pool_t) + size);
    pool_t *pool = *state;
    if (!pool || pool->taken)
        return NULL;
    pool->taken = true;
    return pool->bytes;
}

static void give_back(void *context, OTF2_FileType file, OTF2_LocationRef location, void **state,
                      bool final)
{
    (void)context, (void)file, (void)location;
    pool_t *pool = *state;
    if (final)
        free(pool);
    else if (pool)
        pool->taken = false;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType file, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)file, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

static void tracer_open(const char *folder, bool payloads)
{
    (void)payloads;
    /* Without a callback after the flush, no record of the flush is added. */
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {take_chunk, give_back};
    archive = OTF2_Archive_Open(folder, "trace", OTF2_FILEMODE_WRITE, CHUNK_BYTES,
                                OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    require(archive && !OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL) &&
                !OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL) &&
                !OTF2_Archive_SetSerialCollectiveCallbacks(archive) &&
                !OTF2_Pthread_Archive_SetLockingCallbacks(archive, NULL) &&
                !OTF2_Archive_OpenEvtFiles(archive),
            "start the trace");
}

static void tracer_close(void)
{
    for (size_t thread = 0; thread < CPU_SETSIZE; thread++)
        if (writers[thread])
            require(!OTF2_Archive_CloseEvtWriter(archive, writers[thread]), "close a writer");
    require(!OTF2_Archive_CloseEvtFiles(archive) && !OTF2_Archive_Close(archive),
            "complete the trace");
}

static void tracer_attach(writer_t *writer, unsigned thread)
{
    writer->events = writers[thread] = OTF2_Archive_GetEvtWriter(archive, thread);
    require(writer->events != NULL, "open a writer");
}

/* The caller supplies the time, and the cycle counter is the cheapest. */
HOT void tracer_event(writer_t *writer, bool end, unsigned type, uint64_t id,
                      const uint64_t *payload)
{
    unsigned code = event_code(type, end);
    if (!payload) {
        OTF2_EvtWriter_ParameterUnsignedInt(writer->events, NULL, pp_cycles(), code, id);
        return;
    }
    static const OTF2_Type types[1 + PAYLOAD_WORDS] = {
        OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64};
    OTF2_MetricValue values[1 + PAYLOAD_WORDS] = {{.unsigned_int = id}};
    for (int word = 0; word < PAYLOAD_WORDS; word++)
        values[1 + word].unsigned_int = payload[word];
    OTF2_EvtWriter_Metric(writer->events, NULL, pp_cycles(), code, 1 + PAYLOAD_WORDS, types,
                          values);
}

static uint64_t tracer_count(const char *folder)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/trace.otf2", folder);
    OTF2_Reader *reader = OTF2_Reader_Open(path);
    require(reader && !OTF2_Reader_SetSerialCollectiveCallbacks(reader) &&
                !OTF2_Reader_OpenEvtFiles(reader),
            "open the trace");
    uint64_t events = 0;
    for (unsigned thread = 0;; thread++) {
        snprintf(path, sizeof path, "%s/trace/%u.evt", folder, thread);
        if (access(path, F_OK) != 0)
            break;
        uint64_t count = 0;
        OTF2_EvtReader *local = OTF2_Reader_GetEvtReader(reader, thread);
        require(local && !OTF2_Reader_ReadAllLocalEvents(reader, local, &count), "read events");
        events += count;
    }
    OTF2_Reader_Close(reader);
    return events;
}
