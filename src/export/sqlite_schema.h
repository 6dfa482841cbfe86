/* The tables of `export --format sqlite`, as TABLE(name, the number of columns, their definitions), and its
 * views. docs/exports.md describes them. Columns may be added; any other change raises the version. */
#pragma once

enum { SCHEMA_VERSION = 1 };

/* clang-format off */
#define TABLES(TABLE) \
    TABLE(recording, 2, "key text not null, value") \
    TABLE(process, 6, "id integer primary key, pid integer not null, command text, arguments text, " \
                      "host text, rank integer") \
    TABLE(thread, 4, "id integer primary key, process integer not null references process, tid integer, " \
                     "name text") \
    TABLE(label, 7, "id integer primary key, kind text not null, domain text, name text, tracepoint text, " \
                    "file text, line integer") \
    TABLE(span, 10, "id integer primary key, label integer not null references label, " \
                    "process integer references process, thread integer references thread, " \
                    "parent integer references span, begin_ns integer, duration_ns integer, " \
                    "self_ns integer, recursive integer, unfinished integer") \
    TABLE(metadata, 3, "span integer not null references span, key text, value") \
    TABLE(flow, 2, "source integer not null references span, target integer references span") \
    TABLE(counter, 5, "id integer primary key, process integer not null references process, domain text, " \
                      "name text, unit text") \
    TABLE(counter_value, 3, "counter integer not null references counter, time_ns integer, value") \
    TABLE(note, 7, "process integer not null references process, thread integer references thread, " \
                   "time_ns integer, kind text, domain text, name text, value") \
    TABLE(metric, 3, "id integer primary key, name text not null, unit text") \
    TABLE(task_path, 3, "id integer primary key, parent integer references task_path, " \
                        "label integer not null references label") \
    TABLE(frame, 6, "id integer primary key, parent integer references frame, function text not null, " \
                    "module text, file text, line integer") \
    TABLE(sample, 8, "metric integer not null references metric, process integer references process, " \
                     "thread integer references thread, time_ns integer, weight, counted integer, " \
                     "task_path integer references task_path, frame integer references frame")

#define VIEWS \
    "create view spans as select span.id, kind, domain, name, process, thread, parent, begin_ns, " \
    "duration_ns, self_ns, recursive, unfinished from span join label on label.id = span.label;" \
    "create view samples as select metric.name as metric, process, thread, time_ns, weight, counted, " \
    "task_path, frame, domain, label.name as task, function, module, frame.file, frame.line from sample " \
    "join metric on metric.id = sample.metric join frame on frame.id = sample.frame " \
    "left join task_path on task_path.id = sample.task_path left join label on label.id = task_path.label;"
/* clang-format on */
