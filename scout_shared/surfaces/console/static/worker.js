// Runs the model. Third-party code lives only here, where there is no page, no key and no way to call Scout.

// The worker's content security policy (../__init__.py) allows this folder and no other version.
const TRANSFORMERS_JS = "https://cdn.jsdelivr.net/npm/@huggingface/transformers@3.8.1/dist/";

let generator;

async function load({ id, device }) {
  const { env, pipeline } = await import(`${TRANSFORMERS_JS}transformers.min.js`);
  env.allowLocalModels = false;
  const report = ({ status, file, loaded, total }) => {
    if (status === "progress" && file.includes(".onnx")) postMessage({ progress: { loaded, total } });
  };
  generator = await pipeline("text-generation", id, { dtype: "q4", device, progress_callback: report });
}

async function write({ messages, limit }) {
  let tokens = -1; // the first batch is the prompt
  const streamer = { put: () => ++tokens && postMessage({ progress: { tokens } }), end() {} };
  const [{ generated_text: chat }] = await generator(messages, { max_new_tokens: limit, do_sample: false, streamer });
  return chat.at(-1).content;
}

onmessage = async ({ data }) => {
  try {
    postMessage({ result: await (data.load ? load(data.load) : write(data.write)) });
  } catch (error) {
    postMessage({ error: String(error?.message ?? error) });
  }
};
