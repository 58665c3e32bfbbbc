// Fits the weights with which a text's make-up estimates the count of a real tokenizer.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTokenizer } from '../../dist/index.js';
import { makeUpOf } from '../../dist/tokens/make-up.js';
import { installModels } from './models.mjs';
import { samples } from './samples.mjs';

/** An estimate that is too low overflows a window, so it weighs this much more than one that is too high. */
const COST_OF_UNDER = 300;
/** Added for texts that are unlike any sample. */
const MARGIN = 1.03;
/** Pulls each weight towards a plain count, so that a figure which few samples have cannot get a wild one. */
const RIDGE = 0.02;

export const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

/** Gaussian elimination, on rows that end with their right-hand side. */
function solve(rows) {
  for (const [index, pivot] of rows.entries()) {
    for (const row of rows) {
      const factor = row === pivot ? 0 : row[index] / pivot[index];
      for (let column = 0; column < row.length; column++) row[column] -= factor * pivot[column];
    }
  }
  return rows.map((row, index) => row.at(-1) / row[index]);
}

/** Least squares of the relative error, reweighted until it is settled which samples fall under. */
function weightsFor(rows, size, plainSize) {
  const prior = Array.from({ length: size }, (_, index) => (index < 2 || index >= plainSize ? 0.5 : 0));
  let weights = prior;
  for (let round = 0; round < 60; round++) {
    const system = prior.map((value, index) => [
      ...prior.map((_, column) => (column === index ? RIDGE : 0)),
      RIDGE * value,
    ]);
    for (const row of rows) {
      const cost = dot(row, weights) < 1 ? COST_OF_UNDER : 1;
      row.forEach((value, index) => {
        if (value === 0) return;
        for (let column = 0; column < row.length; column++) system[index][column] += cost * value * row[column];
        system[index][size] += cost * value;
      });
    }
    weights = solve(system).map((value, index) => (value + weights[index]) / 2);
  }
  return weights.map((weight) => Number((weight * MARGIN).toFixed(3)));
}

/** Yields each model with the samples. A sample's `shares` are its make-up, divided by that model's count of it. */
export function* countedSamples() {
  const texts = samples().map((sample) => ({ ...sample, figures: makeUpOf(sample.text) }));
  for (const [model, folder] of installModels()) {
    const count = createTokenizer({ tokenizer: JSON.parse(readFileSync(join(folder, 'tokenizer.json'), 'utf8')) });
    const rows = texts.map((sample) => {
      const tokens = count(sample.text);
      return { ...sample, shares: sample.figures.map((figure) => figure / tokens) };
    });
    yield [model, rows];
  }
}

export const fitOn = (rows) =>
  weightsFor(
    rows.map(({ shares }) => shares),
    makeUpOf('\u3042').length,
    makeUpOf('a').length,
  );
