/** The material of the writing examples. A model wrote this prose; the program arranges the searches over it. */

export interface Story {
  /** The idea that ties the four endings together. */
  readonly thread: string;
  readonly paragraphs: readonly {
    /** The paragraph's line in the plan. */
    readonly beat: string;
    /** The paragraph, up to its ending. */
    readonly lead: string;
    readonly ending: string;
  }[];
}

export const STORIES: readonly Story[] = [
  {
    thread: "a baker tries to save her shop",
    paragraphs: [
      {
        beat: "trade dies when the bridge closes",
        lead: "When the bridge closed for repairs, Marta's bakery lost half of the town overnight. She kept baking as much as ever, and each evening she carried the unsold loaves down to the bank.",
        ending: "The ducks had never eaten so well.",
      },
      {
        beat: "she looks for a way across the river",
        lead: "If the customers could not cross, she decided, the bread would have to. Her late uncle had left a rowing boat in a locked shed, and she turned the house over to get at it.",
        ending: "The key was in the sugar bowl all along.",
      },
      {
        beat: "the first delivery goes badly",
        lead: "At dawn she loaded forty loaves and pushed off. Halfway over, the boat began to leak, and she reached the far side wet to the knees, holding the basket above her head before a silent crowd.",
        ending: "Somebody at the back began to clap.",
      },
      {
        beat: "the boat outlasts the repairs",
        lead: "She sold every loaf and patched the hull that night. By spring the bridge was open again, yet her customers still gathered on the bank each morning to watch their breakfast arrive.",
        ending: "Some habits are worth more than the reasons for them.",
      },
    ],
  },
  {
    thread: "a boy spends a summer at his aunt's observatory",
    paragraphs: [
      {
        beat: "he arrives and finds that she sleeps by day",
        lead: "Ivo was sent up the mountain for the summer, to an aunt who watched the sky all night and slept all day. He soon learned that her clocks meant nothing.",
        ending: "Breakfast was served at seven in the evening.",
      },
      {
        beat: "bored, he damages the telescope",
        lead: "With the afternoons to himself, he took to kicking a ball around the dome. One bad bounce knocked the great telescope a little to the left, and he crept off to bed and said nothing.",
        ending: "A secret weighs most on the first night.",
      },
      {
        beat: "the mistake leads to a discovery",
        lead: "His aunt woke him at three, waving a photograph. The telescope had been staring at the wrong patch of sky, and in the middle of that patch was a comet on nobody's chart. Ivo confessed at once.",
        ending: "She laughed until she had to sit on the stairs.",
      },
      {
        beat: "she rewards the culprit",
        lead: "The report went off that week with both their names on it. When he left in September, she was clearing a shelf beside her medals for the instrument that had made the discovery.",
        ending: "He never did get his football back.",
      },
    ],
  },
  {
    thread: "a retired driver misses his bus route",
    paragraphs: [
      {
        beat: "he cannot stop keeping the timetable",
        lead: "After thirty years on the number nine, Osei still woke for the early shift. He would dress, make tea and stand at the window to see whether the new driver was on time.",
        ending: "Tuesday looked exactly like Sunday.",
      },
      {
        beat: "snow stops the buses",
        lead: "Then came the worst snow in years, and no bus at all. He knew who would be waiting at every stop, and who would be too proud to ask for help, so he pulled on the only warm things he could find.",
        ending: "The left glove was green and the right one was not.",
      },
      {
        beat: "he walks the route and gathers his passengers",
        lead: "He walked the whole route, collecting a nurse, two schoolboys and old Mrs Adler on a sledge. They moved in single file, and he called out the name of each stop as they passed it.",
        ending: "Nobody asked to see a ticket.",
      },
      {
        beat: "the walk becomes a weekly outing",
        lead: "The buses were back by Friday, but his passengers turned up at his gate all the same. Now they walk the number nine together once a week, stopping wherever they like.",
        ending: "For once he was happy to be late.",
      },
    ],
  },
];

/** Ways to reach an ending that break any story, each with what is wrong with it. */
export const FALSE_BEATS: ReadonlyMap<string, string> = new Map([
  ["move to new people in another place", "That drops the thread, and the passage would read as two stories."],
  ["let it all be a dream", "A dream would excuse any ending and connect to nothing else."],
  ["have a stranger say the sentence", "The sentence would be pasted on, with no cause in the story."],
]);
