#include "spin.h"

SPINNER(plain)

int main(void)
{
    plain(50);
    return puts("done") < 0;
}
