/** Takes what one format stored to the shape of the next. Each function may change the value that it is given. */
export type Upgrade = {
  event(stored: object): object;
  state(stored: object): object;
};
