#pragma once

/* The stream that every dispatcher has, and its number. */
#define FRAMEWORK_STREAM_NAME "xpti.framework"
enum { FRAMEWORK_STREAM = 1 };
