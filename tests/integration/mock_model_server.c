// A model server that misbehaves as the model's name says. It prints its port, and then what it is sent.
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"
#define GOOD "{\"outputs\":[{\"name\":\"y\",\"datatype\":\"INT8\",\"shape\":[1],\"data\":[7]}]}"
#define BINARY                                                                                               \
    "{\"outputs\":[{\"name\":\"y\",\"datatype\":\"INT8\",\"shape\":[99],"                                    \
    "\"parameters\":{\"binary_data_size\":99}}]}"

typedef struct {
    int socket;
    unsigned request_count;
    char model[128];
    size_t json_size, body_size;
    char *body;
} client;

// With a body, the head gets a Content-Length. Without, it is all that is sent, and the connection closes.
static const struct {
    const char *model, *head, *body;
} canned[] = {
    {"busy", "HTTP/1.1 429 Too Many Requests\r\n", "{\"error\":\"the queue is full\"}"},
    {"loading", "HTTP/1.1 503 Service Unavailable\r\n", "{\"error\":\"still loading\"}"},
    {"broken", "HTTP/1.1 500 Internal Server Error\r\n", "{\"error\":\"the GPU is gone\"}"},
    {"page", "HTTP/1.1 502 Bad Gateway\r\n", "<html>no\r\nbackend\xff</html>"},
    {"redirect", "HTTP/1.1 307 Temporary Redirect\r\nLocation: /v2/models/elsewhere/infer\r\n", ""},
    {"cookie", OK "Set-Cookie: session=1\r\n", GOOD},
    {"interim", "HTTP/1.1 103 Early Hints\r\n\r\n" OK, GOOD},
    // Triton leaves out Inference-Header-Content-Length when the binary outputs have no bytes.
    {"no_boxes", OK,
     "{\"outputs\":[{\"name\":\"b\",\"datatype\":\"FP32\",\"shape\":[0,4],"
     "\"parameters\":{\"binary_data_size\":0}}]}"},
    {"empty", OK, ""},
    {"not_json", OK, "hello"},
    {"no_output", OK, "{\"outputs\":[]}"},
    {"long_json", OK "Inference-Header-Content-Length: 9999\r\n", GOOD},
    {"huge_json", OK "Inference-Header-Content-Length: 000000000000000000000000000000001\r\n", GOOD},
    {"two_jsons", OK "Inference-Header-Content-Length: 1\r\nInference-Header-Content-Length: 2\r\n", GOOD},
    {"short_data", OK "Inference-Header-Content-Length: 94\r\n", BINARY "abc"},
    {"until_close", OK "\r\n" GOOD, NULL},
    {"silent", "", NULL},
    {"garbage", "\x01\x02 this is no HTTP\r\n\r\n", NULL},
    {"cut_head", OK "Content-Le", NULL},
    {"cut_body", OK "Content-Length: 500000\r\n\r\n" GOOD, NULL},
    {"cut_chunk", CHUNKED "ff\r\n" GOOD, NULL},
    {"bad_chunk", CHUNKED "zz\r\n" GOOD, NULL},
    {"huge", OK "Content-Length: 1000000000000000\r\n\r\n" GOOD, NULL},
    {"negative", OK "Content-Length: -5\r\n\r\n" GOOD, NULL},
};
_Static_assert(sizeof BINARY - 1 == 94, "short_data's header gives this length");

static bool send_all(const client *peer, const char *bytes, size_t size) {
    return send(peer->socket, bytes, size, 0) == (ssize_t)size;
}

static bool answer_with(const client *peer, const char *head, const char *body) {
    return dprintf(peer->socket, "%sContent-Length: %zu\r\n\r\n%s", head, strlen(body), body) > 0;
}

// The request's inputs come back as outputs.
static bool echo(const client *peer) {
    const char *key = memmem(peer->body, peer->body_size, "\"inputs\"", strlen("\"inputs\""));
    if (!key) {
        return false;
    }
    size_t rest = (size_t)(key - peer->body) + strlen("\"in");
    return dprintf(peer->socket,
                   OK "Content-Length: %zu\r\nInference-Header-Content-Length: %zu\r\n\r\n%.*s\"out",
                   peer->body_size + 1, peer->json_size + 1, (int)(key - peer->body), peer->body) > 0 &&
           send_all(peer, peer->body + rest, peer->body_size - rest);
}

// Blanks in chunks of 1,000, and then a good reply.
static bool send_chunks(const client *peer, size_t count) {
    bool is_sent = dprintf(peer->socket, CHUNKED) > 0;
    for (size_t i = 0; is_sent && i < count; i++) {
        is_sent = dprintf(peer->socket, "3e8\r\n%1000s\r\n", "") > 0;
    }
    return is_sent && dprintf(peer->socket, "%zx\r\n" GOOD "\r\n0\r\n\r\n", strlen(GOOD)) > 0;
}

// Waits for the file `release` to appear, and is false if the client leaves first.
static bool hold(const client *peer) {
    puts("holding");
    while (access("release", F_OK) != 0) {
        if (poll(&(struct pollfd){peer->socket, POLLRDHUP, 0}, 1, 100) > 0) {
            puts("dropped");
            return false;
        }
    }
    return true;
}

static bool is_model(const client *peer, const char *name) {
    return strcmp(peer->model, name) == 0;
}

// False closes the connection.
static bool answer(const client *peer) {
    for (size_t i = 0; i < sizeof canned / sizeof *canned; i++) {
        if (is_model(peer, canned[i].model) && canned[i].body) {
            return answer_with(peer, canned[i].head, canned[i].body);
        }
        if (is_model(peer, canned[i].model)) {
            send_all(peer, canned[i].head, strlen(canned[i].head));
            return false;
        }
    }
    if (is_model(peer, "chunks") || is_model(peer, "endless")) {
        return send_chunks(peer, is_model(peer, "chunks") ? 300 : SIZE_MAX);
    }
    if (is_model(peer, "stalls")) {
        dprintf(peer->socket, OK "Content-Length: 500000\r\n\r\n%300000s", "");
        hold(peer);
        return false;
    }
    if (is_model(peer, "reset")) {
        setsockopt(peer->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
        return false;
    }
    if (is_model(peer, "brief")) {
        usleep(300000);
    }
    // As a server whose keep-alive time runs out just as the request comes.
    if (is_model(peer, "stale")) {
        return peer->request_count == 1 && echo(peer);
    }
    return (!is_model(peer, "slow") || hold(peer)) && answer_with(peer, OK, GOOD);
}

static void read_size(const char *line, const char *name, size_t *size) {
    if (strncasecmp(line, name, strlen(name)) == 0) {
        *size = strtoull(line + strlen(name), NULL, 10);
    }
}

static bool read_head(client *peer, FILE *in) {
    peer->body_size = peer->json_size = 0;
    char line[2048];
    while (fgets(line, sizeof line, in)) {
        line[strcspn(line, "\r\n")] = '\0';
        if (!line[0]) {
            return true;
        }
        puts(line);
        const char *path = strstr(line, "/v2/models/");
        if (path) {
            (void)sscanf(path, "/v2/models/%127[^/]", peer->model);
        }
        read_size(line, "Content-Length:", &peer->body_size);
        read_size(line, "Inference-Header-Content-Length:", &peer->json_size);
    }
    return false;
}

static void *serve(void *stream) {
    client peer = {.socket = fileno(stream)};
    puts("connected");
    for (bool is_open = true; is_open && read_head(&peer, stream);) {
        peer.request_count++;
        if (is_model(&peer, "early")) {
            answer_with(&peer, "HTTP/1.1 413 Content Too Large\r\n", "{\"error\":\"too much\"}");
            pause(); // The body is never read.
        }
        peer.body = malloc(peer.body_size + 1);
        is_open = peer.body && fread(peer.body, 1, peer.body_size, stream) == peer.body_size && answer(&peer);
        free(peer.body);
    }
    (void)fclose(stream);
    return NULL;
}

int main(void) {
    (void)signal(SIGPIPE, SIG_IGN);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        perror("cannot listen");
        return EXIT_FAILURE;
    }
    printf("port %u\n", ntohs(address.sin_port));
    while (true) {
        FILE *stream = fdopen(accept(listener, NULL, NULL), "r");
        pthread_t thread;
        if (!stream || pthread_create(&thread, NULL, serve, stream) != 0) {
            perror("cannot serve");
            return EXIT_FAILURE;
        }
        pthread_detach(thread);
    }
}
