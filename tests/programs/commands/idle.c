// Does nothing. What matters is how it is linked.
int main(void) { return 0; }
