/* The protocol of parsec_prof/writer/ring.h, with its step numbers, under sequential consistency.
 * Record n is the number n, from 1. Each SWAP_* exchanges two steps, and must make the check fail.
 */
#define CHUNKS 3
#define WORDS 2
#define RECORDS 6

/* The .live file: */
byte words[CHUNKS * WORDS], used[CHUNKS], produced, consumed;
/* The .prof file: how many records its whole blocks have, and the ring position after the last of them. */
byte in_file, ring_end;
/* What the host knows: */
byte started, returned;

inline open_chunk()
{
    produced - consumed < CHUNKS; /* 3 */
#ifdef SWAP_OPEN
    produced++;
    used[(produced - 1) % CHUNKS] = 0;
#else
    used[produced % CHUNKS] = 0; /* 4 */
    produced++;                  /* 5 */
#endif
}

active proctype writer()
{
    byte at = WORDS, slot;
    do
    :: returned < RECORDS ->
        started++;
        if
        :: at == WORDS -> open_chunk(); at = 0
        :: at > 0 && at < WORDS -> open_chunk(); at = 0 /* a large record, or a new stream */
        :: at < WORDS
        fi;
        slot = (produced - 1) % CHUNKS;
#ifdef SWAP_COMMIT
        used[slot] = at + 1;
        words[slot * WORDS + at] = started;
#else
        words[slot * WORDS + at] = started; /* 1 */
        used[slot] = at + 1;                /* 2 */
#endif
        at++;
        returned++
    :: else -> break
    od
}

/* It may take an open chunk at any time, as a flush does. A block counts once it is whole. */
active proctype drain()
{
    byte at, limit, count, i, block[WORDS];
    bool sealed;
end:
    do
    :: consumed + 1 < produced || (consumed < produced && at < used[consumed % CHUNKS]) ->
#ifdef SWAP_READ
        limit = used[consumed % CHUNKS];
        sealed = consumed + 1 < produced;
#else
        sealed = consumed + 1 < produced; /* 6 */
        limit = used[consumed % CHUNKS];
#endif
        do
        :: at < limit -> block[count] = words[consumed % CHUNKS * WORDS + at]; at++; count++
        :: else -> break
        od;
        limit = consumed * WORDS + at;
#ifdef SWAP_CONSUME
        consumed = consumed + sealed;
#endif
        d_step { /* 7 */
            do
            :: i < count ->
                assert(block[i] == in_file + 1);
                block[i] = 0; in_file++; i++; ring_end = limit
            :: else -> break
            od;
            i = 0; count = 0; limit = 0; at = (sealed -> 0 : at)
        };
#ifndef SWAP_CONSUME
        consumed = consumed + sealed; /* 8 */
#endif
        sealed = false
    od
}

/* Copies the ring, then reads the file. A kill is the case in which the others stop first, so this
 * one process stands for both recovery and reading a run that goes on. */
active proctype reader()
{
    byte before, number, last, size, i, count, kept, copy[CHUNKS * WORDS], place[CHUNKS * WORDS];
    d_step { before = returned; number = consumed; last = produced };
    do
    :: number < last ->
        size = used[number % CHUNKS];
        do
        :: i < size ->
            d_step {
                copy[count] = words[number % CHUNKS * WORDS + i];
                place[count] = number * WORDS + i; count++; i++
            }
        :: else -> break
        od;
        skip; /* no jump may enter a d_step */
        /* A chunk that was consumed meanwhile may be torn, and is in the file. */
        d_step { count = (consumed > number -> kept : count); kept = count; number++; i = 0; size = 0 }
    :: else -> break
    od;
    skip;
    d_step {
        kept = in_file;
        do
        :: i < count && place[i] >= ring_end ->
            assert(copy[i] == kept + 1); /* none doubled, invented or skipped */
            kept++; i++
        :: i < count && place[i] < ring_end -> i++
        :: else -> break
        od;
        assert(before <= kept && kept <= started) /* none lost */
    }
}
