import { onSignIn, signIn } from "./api.js";
import "./drag.js";
import "./images.js";
import "./keys.js";
import { stayLive } from "./live.js";
import "./streams.js";
import "./theme.js";
import { show } from "./view.js";

const enter = () => signIn().catch(console.error).then(show);

// A new link pasted into an open tab changes only the fragment.
addEventListener("hashchange", enter);
onSignIn(show);
enter().then(stayLive);
