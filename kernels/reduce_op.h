/* The operations of reduce.cl. The host includes this file too. */
#ifndef REDUCE_OP_H
#define REDUCE_OP_H

enum reduce_op {
    REDUCE_SUM,
    REDUCE_MIN,
    REDUCE_MAX
};

#endif
