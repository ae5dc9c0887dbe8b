// The places of top_k's arguments and results, for the op and for its fusion.
#ifndef OPS_SEARCH_TOP_K_H
#define OPS_SEARCH_TOP_K_H

enum { X, K, AXIS, LARGEST, SORTED, ALLOW_FEWER, TOP_K_PARAMETERS };
enum { VALUES, INDICES };

#endif
