/* Charges bytes to the code that sends them.
 *
 *     cc metric.c $(pkg-config --cflags --libs ittprof) -o metric
 *     ittprof record -- ./metric && ittprof report --metric sent
 */
#include <ittprof.h>

static ittprof_metric *sent;

static void send_header(void)
{
    ittprof_sample(sent, ittprof_integer(64), NULL);
}

static void send_body(void)
{
    ittprof_sample(sent, ittprof_integer(4096), NULL);
}

int main(void)
{
    sent = ittprof_define_metric("sent", "bytes", ITTPROF_INTEGER);
    send_header();
    send_body();
    return 0;
}
