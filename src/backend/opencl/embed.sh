#!/bin/sh
# Usage: embed.sh SOURCE_DIRECTORY PATH... > embedded_sources.c
# Writes the files as the table rg_embedded_files of backend/opencl/source.h.
set -eu
cd "$1"
shift

echo '#include "backend/opencl/source.h"'
index=0
for path; do
    echo "static const unsigned char text_$((index += 1))[] = {"
    od -A n -v -t u1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo "0};"
done
echo 'const rg_embedded_file rg_embedded_files[] = {'
index=0
for path; do
    echo "{\"$path\", text_$((index += 1))},"
done
echo '{0, 0}};'
