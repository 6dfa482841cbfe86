#pragma once

/* An HTML document that draws the two JSON objects that are to follow it, in script elements with the ids
 * "report" and "page". data.js describes them. */
extern const unsigned char view_page[];
