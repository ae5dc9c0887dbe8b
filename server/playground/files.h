// The playground's files, which embed.sh turns into a table at build time.
#ifndef SERVER_PLAYGROUND_FILES_H
#define SERVER_PLAYGROUND_FILES_H

typedef struct {
    const char *name;
    const char *media_type;
    const char *text;
} playground_file;

// Ends in an entry with no name.
extern const playground_file playground_files[];

#endif
