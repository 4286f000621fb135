/* A header. */
int helper(int a);
int broken(void) { return nothing; }
