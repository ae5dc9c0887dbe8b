// The places of matmul's arguments, for the op and for its fusion.
#ifndef OPS_LINEAR_MATMUL_H
#define OPS_LINEAR_MATMUL_H

enum { A, B, TRANS_A, TRANS_B };

#endif
