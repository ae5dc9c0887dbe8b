// Why a request or a connection was turned away or cut off. The names are metric labels.
#ifndef SERVER_JOBS_REFUSAL_H
#define SERVER_JOBS_REFUSAL_H

#define REFUSALS(X)                                                                                          \
    X(REFUSED_TOO_LARGE, "too_large")                                                                        \
    X(REFUSED_MEMORY, "memory")                                                                              \
    X(REFUSED_QUEUE, "queue")                                                                                \
    X(REFUSED_UPSTREAM, "upstream")                                                                          \
    X(REFUSED_CONNECTIONS, "connections")                                                                    \
    X(REFUSED_DEADLINE, "deadline")                                                                          \
    X(REFUSED_DISCONNECT, "disconnect")                                                                      \
    X(REFUSED_SLOW_CLIENT, "slow_client")                                                                    \
    X(REFUSED_UNAUTHORIZED, "unauthorized")                                                                  \
    X(REFUSED_FORBIDDEN, "forbidden")                                                                        \
    X(REFUSED_SHUTTING_DOWN, "shutting_down")

typedef enum {
    NOT_REFUSED,
#define X(constant, name) constant,
    REFUSALS(X)
#undef X
        REFUSAL_COUNT
} refusal;

#endif
