/* In the output's scratch folder, the archive is OTF2_FOLDER/OTF2_NAME.otf2. */
#pragma once

#define OTF2_FOLDER "archive"
#define OTF2_NAME "traces"
