/* The fixed-size structures of a recording, as docs/format.md describes them. */
#pragma once

#include "base/base.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "recordings are little-endian");

#define FORMAT_VERSION 1
#define RUN_FILE "run"
#define HOST_SUFFIX ".run" /* of the copy of the run file that each other host has, named after its boot */
#define RANKS_FOLDER "ranks"
/* The second lies in the first, and has the files of processes that could not reach the recording's folder.
 */
#define REFUGE_OUTER "dropped"
#define REFUGE_INNER "files"
#define RUN_MAGIC "ittprofR"
#define PROCESS_SUFFIX ".events"
#define PROCESS_MAGIC "ittprofP"
#define CHUNK_MAGIC 0x6b6e6863U /* "chnk" */

struct clock_pair {
    uint64_t ticks, ns; /* the recording's clock and CLOCK_MONOTONIC, read together */
};

/* How both kinds of file begin. */
struct file_start {
    char magic[8];
    uint32_t version;
    uint32_t check;   /* of the bytes from `run` to the first field that changes */
    uint64_t run;     /* the same in all files of one run */
    uint64_t boot;    /* equal where CLOCK_MONOTONIC is the same clock */
    uint64_t ns;      /* CLOCK_MONOTONIC when the file was made */
    uint64_t wall_ns; /* CLOCK_REALTIME at the same moment */
};

/* Why recording stopped: an errno value, or one of these. */
enum stop_cause {
    STOP_MAX_SIZE = 1000,
    STOP_DISK_RESERVE,
    STOP_FILE_LIMIT,
    STOP_FILE_GONE,
    STOP_SECCOMP,
    STOP_FILE_CUT
};

struct run_header {
    struct file_start start;
    uint64_t founder;  /* the identity of the process whose descendants belong to the run */
    uint64_t max_size; /* or 0 */
    /* These change. */
    uint64_t size;    /* bytes that the run's processes have claimed */
    uint64_t lost;    /* events of processes that could make no file */
    uint32_t cause;   /* why the first of those could not */
    uint16_t paused;  /* whether new processes start paused */
    uint16_t opening; /* processes that are making their file, or were killed before it had its header */
};

enum tally {
    TALLY_LOST,         /* events that there was no room for */
    TALLY_ODD,          /* calls with NULL or senseless arguments */
    TALLY_ANNOTATIONS,  /* calls that are meant for other tools */
    TALLY_LOST_SAMPLES, /* of CPU time, blocks and touches */
    TALLY_KINDS = 8,    /* a cache line */
    TALLY_ROWS = 32,    /* threads spread over the rows, which add up */
};

enum process_flag { PROCESS_FORKED = 1 };

struct process_header {
    struct file_start start;
    uint64_t ticks; /* pairs with start.ns */
    uint64_t identity;
    uint32_t pid, parent_pid;
    int32_t rank; /* or -1 */
    uint32_t flags;
    char host[64];
    /* These change, and `seal` covers those after it once the process is gone. */
    uint32_t pause; /* odd while paused; counts up, so that two pauses differ */
    uint32_t seal;
    char pause_owner[104]; /* the file whose pause word this process obeys */
    uint64_t end;          /* of the last block */
    uint32_t cause;
    uint32_t connected;   /* to a static part of ITT */
    uint64_t cpu_counted; /* by the samples of this image and of those before it */
    uint32_t job_size;    /* the ranks that were launched, or 0 */
    uint32_t unused[9];
    uint64_t tallies[TALLY_ROWS][TALLY_KINDS];
};

enum chunk_flag {
    CHUNK_GENERAL = 1,  /* has records that may matter at any time, beyond what the flags below say */
    CHUNK_FOLLOWED = 2, /* another chunk follows in the same block */
    CHUNK_SYNC = 4,     /* begins or ends waits or holds */
    CHUNK_IDS = 8,      /* gives ids to tasks, or has metadata for ids, or destroys them */
    CHUNK_METADATA_BY_ID = 16,
    CHUNK_OUTER_METADATA = 32, /* has metadata for the task that is open throughout, if there is one */
    CHUNK_NODES = 64,          /* defines nodes of call paths */
    CHUNK_UNCOUNTED = CHUNK_GENERAL | CHUNK_METADATA_BY_ID, /* it may hold anything */
};

enum { NAMES_THREAD = 0, CHUNK_ALIGNMENT = 8, FIRST_CHUNK = 2432 };

struct chunk {
    uint32_t magic;
    uint32_t check;  /* of the fields up to `used`, and of the offset in the file */
    uint32_t thread; /* unique in the file, where the kernel may reuse a tid */
    uint32_t tid;
    uint32_t sequence; /* counts a thread's chunks from 0 */
    uint32_t room;     /* from the records to the end of the block */
    uint64_t first;    /* the ticks that the first record's delta counts from */
    struct clock_pair pair;
    uint32_t used; /* bytes of whole records; grows while the chunk is live */
    /* These are set by sealing. */
    uint32_t flags;
    uint32_t closed; /* tasks of earlier chunks that end here */
    uint32_t opened; /* tasks that begin here and stay open */
    uint64_t last;   /* ticks of the last record */
    uint32_t checksum;
    uint32_t seal; /* a check of the fields from `used` on, or 0 */
    unsigned char records[];
};

static_assert(sizeof(struct run_header) == 88, "the format is fixed");
static_assert(offsetof(struct process_header, tallies) == 320, "tallies start on a cache line");
static_assert(sizeof(struct process_header) <= FIRST_CHUNK, "the format is fixed");
static_assert(sizeof(struct chunk) == 80, "the format is fixed");

uint32_t run_check(const struct run_header *run);
uint32_t process_check(const struct process_header *process);
uint32_t process_seal(const struct process_header *process);
uint32_t chunk_check(const struct chunk *chunk, uint64_t offset);
uint32_t chunk_checksum(const void *records, size_t used);
uint32_t chunk_seal(const struct chunk *chunk);

/* Completes "recording stopped: ...". */
const char *stop_cause_text(uint32_t cause);
