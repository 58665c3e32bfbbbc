// How many model-labelled facts a packed history keeps, and whether what --offload removes can be read again.
import { report, whole } from './figures/report.mjs';
import { factsKept, labelled } from './replay/facts.mjs';
import { readableAgain } from './replay/offload.mjs';
import { ours } from './replay/packers.mjs';

const PACKERS = {
  '`pack`': ours({}),
  '`--digest`': ours({ digest: true }),
  '`--stable --digest`': ours({ digest: true, stable: true }),
  '`--digest --max-result 4k`': ours({ digest: true, maxResult: '4k' }),
};

/** A history that is refused counts apart, and its facts count neither way. */
function cellOf(histories, packer) {
  const sum = { kept: 0, all: 0, refused: 0 };
  for (const { messages, facts, budget } of histories) {
    const sent = packer(messages)(messages.length, budget);
    if (sent) {
      sum.kept += factsKept(facts, sent);
      sum.all += facts.length;
    } else sum.refused++;
  }
  return `${sum.kept} of ${sum.all}${sum.refused > 0 ? `, with ${sum.refused} refused` : ''}`;
}

const [coding, chats] = [true, false].map((wanted) => labelled.filter(({ isCoding }) => isCoding === wanted));
const { removed, readable } = readableAgain(labelled);

await report({
  title: 'Facts that survive packing',
  timed: false,
  blocks: [
    `A fact is something that a model which takes over would need from the earlier part of a history: the task, a
    constraint, a conclusion, an error, a change or a value. The facts are model-labelled and no person has checked them.
    One counts as kept if its exact words are still there. Coding sessions are packed to their system prompt and 8k,
    and tau-bench chats to their system prompt and a third of the rest.`,
    Object.entries(PACKERS).map(([name, packer]) => ({
      Packer: name,
      [`${coding.length} coding sessions`]: cellOf(coding, packer),
      [`${chats.length} chats`]: cellOf(chats, packer),
    })),
    `The facts are few and the digest's weights were chosen with them in view, so expect less on other conversations. A
    fact that is present may still be misread. With \`--offload\`, ${whole(readable)} of the ${whole(removed)} texts that are
    removed from these histories can be read again from the files that the output leads to.`,
  ],
});
