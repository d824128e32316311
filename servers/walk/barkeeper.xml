<?xml version="1.0" encoding="UTF-8"?>
<conversation start="greeting">
  <dialogue label="greeting">
    <text>Welcome to the Lantern. What will it be?</text>
    <choice action="give" value="ale" goto="served">An ale, please.</choice>
    <choice goto="news">What is the news?</choice>
    <choice goto="rooms">Have you a bed for the night?</choice>
    <choice goto="insult">This place smells of wet dog.</choice>
    <choice>Nothing, thank you.</choice>
  </dialogue>
  <dialogue label="served">
    <text>The first is on the house. Mind the stairs with it.</text>
    <choice goto="greeting">One more thing.</choice>
    <choice>Your health!</choice>
  </dialogue>
  <dialogue label="still-full">
    <text>You have not touched the one in your hand.</text>
    <choice action="drink" goto="greeting">That is soon mended.</choice>
    <choice>I am making it last.</choice>
  </dialogue>
  <dialogue label="news">
    <text>They say there is a country where every traveller carries a world in his pocket, and nobody is king.</text>
    <choice goto="directions">How would I get there?</choice>
    <choice goto="greeting">They say a lot of things.</choice>
  </dialogue>
  <dialogue label="directions">
    <text>Find a quiet shell, and whisper "zstar mud" into it.</text>
  </dialogue>
  <dialogue label="rooms">
    <text>Two, at the top of the stairs. Take the blue one: the chimney keeps it warm.</text>
    <choice goto="greeting">One more thing.</choice>
    <choice>Good night.</choice>
  </dialogue>
  <dialogue label="insult">
    <text>That dog was my mother's. Would you care to take that back?</text>
    <choice goto="greeting">I would. A fine dog.</choice>
    <choice action="attack">I meant the ale, too.</choice>
  </dialogue>
</conversation>
