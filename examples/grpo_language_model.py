"""Trains a small language model with TRL's GRPO, on the judge's scores for its replies.

    pip install trl datasets
    python examples/grpo_language_model.py --out runs/grpo

GRPO learns from the differences among replies to one prompt, and a tiny model's are mostly refused.
So it first imitates the judge for some steps. Give `--imitate 0` for one that can already answer.
On a CPU it takes 17 GB of memory.
"""

import argparse

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import spite_agents


def as_lesson(turn):
    reply = {"role": "assistant", "content": turn["best_reply"]}
    return {"prompt": turn["prompt"], "completion": [reply]}


def report(when, model, tokenizer, turns):
    """Scores the likeliest replies to turns of other games."""
    replies = []
    for turn in turns:
        inputs = tokenizer.apply_chat_template(
            turn["prompt"], add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        output = model.eval().generate(**inputs, max_new_tokens=48, do_sample=False, use_cache=True)
        written = output[0, inputs["input_ids"].shape[1] :]
        replies.append(tokenizer.decode(written, skip_special_tokens=True))
    rewards = turns.reward(replies, [turn["position"] for turn in turns])
    legal, mean = sum(reward > 0 for reward in rewards), sum(rewards) / len(rewards)
    print(f"{when}: {legal} of {len(turns)} replies are legal, mean reward {mean:.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--out", required=True, help="a folder for the trained model")
    parser.add_argument("--imitate", type=int, default=100, help="steps of supervised learning")
    parser.add_argument("--steps", type=int, default=20, help="steps of GRPO")
    parser.add_argument("--test-turns", type=int, default=40)
    parser.add_argument("--bf16", action="store_true", help="faster, where the hardware has it")
    args = parser.parse_args()

    turns = spite_agents.graded_turns(2000, seed=0)
    dataset = Dataset.from_list(turns)
    test_turns = spite_agents.graded_turns(args.test_turns, seed=1)

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    shared = {"output_dir": args.out, "report_to": "none", "save_strategy": "no", "bf16": args.bf16}
    if not torch.cuda.is_available():
        shared |= {"use_cpu": True, "activation_checkpointing": False}
    report("at first", model, tokenizer, test_turns)

    if args.imitate:
        lessons = dataset.map(as_lesson, remove_columns=dataset.column_names)
        settings = {"learning_rate": 2e-4, "per_device_train_batch_size": 1, "max_length": None}
        config = SFTConfig(max_steps=args.imitate, **settings, **shared)
        SFTTrainer(model, config, train_dataset=lessons, processing_class=tokenizer).train()
        report("after imitation", model, tokenizer, test_turns)

    settings = {"learning_rate": 1e-5, "num_generations": 4, "per_device_train_batch_size": 4}
    settings |= {"max_completion_length": 48, "logging_steps": 1}
    trainer = GRPOTrainer(
        model,
        reward_funcs=turns.reward,
        args=GRPOConfig(max_steps=args.steps, **settings, **shared),
        train_dataset=dataset,
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model(args.out)
    report("after GRPO", model, tokenizer, test_turns)


if __name__ == "__main__":
    main()
