(ns koinii.speech-acts
  "The moves that agents make, on a Python knowledge base and with the owner's rights.

  An agent is a symbol or a string. Each move is one commit in the agent's own context, and
  returns its handle. A refusal changes nothing, and is an ex-info whose data has a :code."
  (:require [koinii.wire :refer [call]]))

(defn load-speech-acts
  "Returns kb, which has had the vocabulary since it was opened."
  [kb]
  (call kb "load-speech-acts")
  kb)

(defn speaker-context
  "Lets channel see the agent's context, and returns that context."
  [kb channel agent]
  (call kb "speaker-context" channel agent))

(defn assert-claim
  "Stores the sentence claim, with the agent as its creator."
  ([kb agent claim] (call kb "assert-claim" agent claim))
  ([kb agent claim ctx] (call kb "assert-claim" agent claim ctx)))

(defn pose-query
  "Stores (queries agent question), for others to answer by its handle."
  ([kb agent question] (call kb "pose-query" agent question))
  ([kb agent question ctx] (call kb "pose-query" agent question ctx)))

(defn answer
  "Replies to a question with content, which may be any term."
  [kb agent content target-handle]
  (call kb "answer" agent content target-handle))

(defn endorse
  "Stands behind a move."
  [kb agent target-handle]
  (call kb "endorse" agent target-handle))

(defn justify
  "Gives ground as a reason for a move."
  [kb agent ground target-handle]
  (call kb "justify" agent ground target-handle))

(defn dispute
  "Claims the opposite of a move and records the challenge, whose handle is returned."
  [kb agent target-handle]
  (call kb "dispute" agent target-handle))

(defn not-understood
  "Says that a move made no sense. This stays if that move goes."
  [kb agent received-handle]
  (call kb "not-understood" agent received-handle))

(defn refuse
  "Declines to act on a move. This stays if that move goes."
  [kb agent received-handle]
  (call kb "refuse" agent received-handle))

(defn retract-move
  "Withdraws a move and its replies. Returns :removed, the handles of all that went, and
  :removed-sentexes, which counts the move and the conclusions that rested on it."
  [kb handle]
  (call kb "retract-move" handle))

(defn responder-of
  "Who made a move, or nil once it has gone."
  [kb handle]
  (call kb "responder-of" handle))

(defn answers-to
  "The believed answers to a question, as sentex maps: anywhere, or among what context sees."
  ([kb query-handle] (call kb "answers-to" query-handle))
  ([kb query-handle context] (call kb "answers-to" query-handle context)))

(defn endorsements-of
  "The believed endorsements of a move, as sentex maps: anywhere, or among what context sees."
  ([kb target-handle] (call kb "endorsements-of" target-handle))
  ([kb target-handle context] (call kb "endorsements-of" target-handle context)))
