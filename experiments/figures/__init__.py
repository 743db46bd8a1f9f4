"""Each experiment's plotting, kept out of the way of its model and its fit."""
