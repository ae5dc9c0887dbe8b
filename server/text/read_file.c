#include "server/text/read_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_FILE_SIZE ((size_t)4 << 20)

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return NULL;
    }
    // Pipes and /proc files have no size to ask for. Pages that are never written cost nothing.
    char *text = malloc(MAX_FILE_SIZE + 1);
    *size = text ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
    int failure = !text || ferror(file) ? errno : 0;
    (void)fclose(file);
    if (!text || failure || *size > MAX_FILE_SIZE) {
        free(text);
        errno = failure ? failure : EFBIG;
        return NULL;
    }
    text[*size] = '\0';
    char *fitted = realloc(text, *size + 1);
    return fitted ? fitted : text;
}
