// A packer takes a Chat history, and returns a function from a length and a budget to the messages that it would send.
import { BudgetError, pack } from '../../dist/index.js';
import { toLangChain, trim } from './peer.mjs';

/** Its function returns nothing where `pack` refuses. */
export const ours = (options) => (messages) => {
  const memo = new Map();
  return (length, budget) => {
    try {
      return pack(messages.slice(0, length), { ...options, budget, memo, from: 'openai-chat' }).output;
    } catch (error) {
      if (!(error instanceof BudgetError)) throw error;
    }
  };
};

export const theirs = (startOn) => (messages) => {
  const instances = messages.map(toLangChain);
  const counts = [];
  return async (length, budget) =>
    (await trim(instances.slice(0, length), budget, { counts, startOn })).map((place) => messages[place]);
};
