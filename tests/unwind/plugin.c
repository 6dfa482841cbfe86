#ifndef FRAME_SIZE
#define FRAME_SIZE 256
#endif

void plugin_call(void (*callback)(void));

void plugin_call(void (*callback)(void))
{
    volatile char frame[FRAME_SIZE];
    for (int i = 0; i < FRAME_SIZE; i++)
        frame[i] = 0;
    callback();
    frame[0] = frame[1];
}
