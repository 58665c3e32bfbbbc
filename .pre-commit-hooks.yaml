- id: convopack-validate
  name: convopack validate
  description: Check LLM conversation logs for broken tool calls
  language: node
  entry: convopack validate
  files: (?i)\.(jsonl|ndjson)(\.gz)?$
  # One run, so that --max-warnings and --output see every file. It has threads of its own.
  require_serial: true
