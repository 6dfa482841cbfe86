#include "view/page.h"

/* The build makes this file, and puts its folder on the path of #embed. */
const unsigned char view_page[] = {
#embed "bundle.html"
    , 0};
