// The tensors and header keys that llama.cpp's src/models/*.cpp ask of each architecture, at the smallest useful size.

const attention = ({ width, heads, kvHeads }, head = width / heads) => ({
  "attn_norm.weight": [width],
  "attn_q.weight": [width, head * heads],
  "attn_k.weight": [width, head * kvHeads],
  "attn_v.weight": [width, head * kvHeads],
  "attn_output.weight": [head * heads, width],
});
const attentionBiases = ({ width, heads, kvHeads }) => {
  const kv = (width / heads) * kvHeads;
  return { "attn_q.bias": [width], "attn_k.bias": [kv], "attn_v.bias": [kv] };
};
const headNorms = ({ width, heads }, head = width / heads) => ({
  "attn_q_norm.weight": [head],
  "attn_k_norm.weight": [head],
});
const norms = ({ width }, ...names) => Object.fromEntries(names.map((name) => [`${name}_norm.weight`, [width]]));
const dense = ({ width, feedForward }) => ({
  "ffn_gate.weight": [width, feedForward],
  "ffn_up.weight": [width, feedForward],
  "ffn_down.weight": [feedForward, width],
});
const plain = (size) => ({ ...attention(size), ...norms(size, "ffn"), ...dense(size) });
const gemma = (size) => ({ ...plain(size), ...norms(size, "post_attention", "post_ffw") });

const EXPERTS = 4;
const experts = ({ width, feedForward }) => ({
  "ffn_gate_inp.weight": [width, EXPERTS],
  "ffn_gate_exps.weight": [width, feedForward, EXPERTS],
  "ffn_up_exps.weight": [width, feedForward, EXPERTS],
  "ffn_down_exps.weight": [feedForward, width, EXPERTS],
});
const expertKeys = ({ feedForward }) => ({
  expert_count: EXPERTS,
  expert_used_count: 2,
  expert_feed_forward_length: feedForward,
});

/** Where layers are of two kinds, the even ones slide or are recurrent, and the odd ones attend to everything. */
const isEven = (index) => index % 2 === 0;
const eachLayer = ({ layers }, value) => Array.from({ length: layers }, (_, index) => value(index));
const sliding = (size) => ({
  "attention.sliding_window": size.slidingWindow,
  "attention.sliding_window_pattern": eachLayer(size, isEven),
});

/** Llama 2's vocabulary, which loads quickly, with the template's control tokens added. */
const small = (template, ...control) => ({ vocab: "llama-spm", template, control });
const CHATML = ["<|im_start|>", "<|im_end|>"];
const GEMMA = small("gemma-2", "<start_of_turn>", "<end_of_turn>");
const DELTA_NET = { state: 32, keyHeads: 1, valueHeads: 2, kernel: 4 };

/** `layer` gives a layer's tensors, `shared` the others but for the embeddings, and `keys` the header's own keys. */
export const ARCHITECTURES = {
  llama: { defaults: { vocab: "llama-bpe", template: "llama-3.1" }, layer: plain },
  qwen2: {
    defaults: { vocab: "qwen2", template: "qwen2.5" },
    layer: (size) => ({ ...plain(size), ...attentionBiases(size) }),
  },
  gemma2: {
    defaults: GEMMA,
    tied: true,
    layer: gemma,
    keys: ({ slidingWindow }) => ({ "attention.sliding_window": slidingWindow }),
  },
  qwen3: { defaults: small("qwen3", ...CHATML), layer: (size) => ({ ...plain(size), ...headNorms(size) }) },
  qwen3moe: {
    defaults: small("qwen3", ...CHATML),
    layer: (size) => ({ ...attention(size), ...headNorms(size), ...norms(size, "ffn"), ...experts(size) }),
    keys: expertKeys,
  },
  gemma3: { defaults: GEMMA, layer: (size) => ({ ...gemma(size), ...headNorms(size) }), keys: sliding },
  // As in the real one, full layers have heads twice as wide, and the last layers read earlier ones' caches.
  gemma4: {
    defaults: {
      ...small("google-gemma-4-31B-it", "<|turn>", "<turn|>", "<|channel>", "<channel|>", "<|think|>"),
      layers: 4,
    },
    shared: (size) => ({ ...norms(size, "output"), "rope_freqs.weight": [size.width / size.heads] }),
    layer(size, index) {
      const head = ((isEven(index) ? 1 : 2) * size.width) / size.heads;
      return { ...gemma(size), ...attention(size, head), ...headNorms(size, head) };
    },
    keys: (size) => ({
      ...sliding(size),
      "attention.key_length": (2 * size.width) / size.heads,
      "attention.value_length": (2 * size.width) / size.heads,
      "attention.key_length_swa": size.width / size.heads,
      "attention.value_length_swa": size.width / size.heads,
      "rope.dimension_count_swa": size.width / size.heads,
      "attention.shared_kv_layers": size.layers - 2,
      embedding_length_per_layer_input: 0,
    }),
  },
  "gpt-oss": {
    defaults: small(
      "openai-gpt-oss-120b",
      ..."start end channel message constrain return call".split(" ").map((name) => `<|${name}|>`),
    ),
    layer: (size) => ({
      ...attention(size),
      ...attentionBiases(size),
      ...norms(size, "post_attention"),
      ...experts(size),
      "attn_output.bias": [size.width],
      "attn_sinks.weight": [size.heads],
      "ffn_gate_inp.bias": [EXPERTS],
      "ffn_gate_exps.bias": [size.feedForward, EXPERTS],
      "ffn_up_exps.bias": [size.feedForward, EXPERTS],
      "ffn_down_exps.bias": [size.width, EXPERTS],
    }),
    keys: (size) => ({ ...expertKeys(size), "attention.sliding_window": size.slidingWindow }),
  },
  lfm2: {
    defaults: small("LFM2.5-Instruct", ...CHATML),
    shared: (size) => norms(size, "token_embd"),
    layer(size, index) {
      if (!isEven(index)) return { ...plain(size), ...headNorms(size) };
      return {
        ...norms(size, "attn", "ffn"),
        ...dense(size),
        "shortconv.conv.weight": [3, size.width],
        "shortconv.in_proj.weight": [size.width, 3 * size.width],
        "shortconv.out_proj.weight": [size.width, size.width],
      };
    },
    keys: (size) => ({
      "shortconv.l_cache": 3,
      "attention.head_count_kv": eachLayer(size, (index) => (isEven(index) ? 0 : size.kvHeads)),
    }),
  },
  qwen35: {
    defaults: small("Qwen3.5-4B", ...CHATML),
    layer(size, index) {
      const { width } = size;
      const both = { ...norms(size, "attn", "post_attention"), ...dense(size) };
      // The queries come with a gate of the same size.
      if (!isEven(index))
        return { ...both, ...attention(size), ...headNorms(size), "attn_q.weight": [width, 2 * width] };
      const { state, keyHeads, valueHeads, kernel } = DELTA_NET;
      const mixed = state * (2 * keyHeads + valueHeads);
      return {
        ...both,
        "attn_qkv.weight": [width, mixed],
        "attn_gate.weight": [width, state * valueHeads],
        "ssm_conv1d.weight": [kernel, mixed],
        "ssm_dt.bias": [valueHeads],
        ssm_a: [valueHeads],
        "ssm_beta.weight": [width, valueHeads],
        "ssm_alpha.weight": [width, valueHeads],
        "ssm_norm.weight": [state],
        "ssm_out.weight": [state * valueHeads, width],
      };
    },
    keys: ({ width, heads }) => ({
      "rope.dimension_count": width / heads / 2,
      "rope.dimension_sections": [3, 3, 2, 0],
      full_attention_interval: 2,
      "ssm.conv_kernel": DELTA_NET.kernel,
      "ssm.inner_size": DELTA_NET.state * DELTA_NET.valueHeads,
      "ssm.state_size": DELTA_NET.state,
      "ssm.time_step_rank": DELTA_NET.valueHeads,
      "ssm.group_count": DELTA_NET.keyHeads,
    }),
  },
};

/** The architectures of today's models. */
export const CURRENT_ARCHITECTURES = ["qwen3", "qwen3moe", "gemma3", "gemma4", "gpt-oss", "lfm2", "qwen35"];
