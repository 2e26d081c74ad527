"""What every part shares: settings, ids, arguments, replies, refusals, actors and the operation catalogue."""
